// A module with no function, whose table names those of another.
int twice(int), halve(int), negate(int), keep(int);
struct command { const char *name; int (*run)(int); int (*undo)(int); };
struct command commands[2] = {{"double", twice, halve}, {"flip", negate, keep}};
