// Prints where its objects are, what its pointers hold and where its calls go, by line.
// The analysis must allow all of that, and on a line with ONLY, nothing else.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OBJECT(pointer, bytes) printf("object %d %p %d\n", __LINE__, (void *)(pointer), (int)(bytes))
#define HOLDS(pointer) printf("holds %d %p\n", __LINE__, (void *)(pointer))
#define HOLDS_ONLY HOLDS
#define CALLS(call) (printf("calls %d\n", __LINE__), call)
#define CALLS_ONLY CALLS
#define APART __attribute__((noinline))
#define ENTERED printf("entered %s\n", __func__)

struct pair { int *first, *second; };
struct node { struct node *next; int *item; };
struct command { const char *name; int (*run)(int); int (*undo)(int); };
extern struct command commands[2];
int a, b, c, d, e, row[4];
int *initial = &row[2];

APART int twice(int x) { ENTERED; return 2 * x; }
APART int halve(int x) { ENTERED; return x / 2; }
APART int negate(int x) { ENTERED; return -x; }
APART int keep(int x) { ENTERED; return x; }
APART static int hidden(int x) { ENTERED; return x + 1; }
APART static long wider(long x) { ENTERED; return x + 2; }
APART void fill(struct pair *pair, int *first, int *second) { pair->first = first, pair->second = second; }
APART void copy(struct pair *to, const struct pair *from) { *to = *from; }
APART void put(int **place, int *value) { *place = value; }
APART struct pair both(int *first, int *second) { return (struct pair){first, second}; }
APART int *round_trip(int *pointer) { return (int *)((uintptr_t)pointer & ~(uintptr_t)3); }
APART void *checked(size_t bytes) { void *made = malloc(bytes); if (!made) abort(); return made; }
APART void *pooled(size_t bytes) { return malloc(bytes); }
void *(*volatile allocator)(size_t) = pooled;

APART int *last_of(int count, ...) {
  va_list rest;
  int *last = 0;
  va_start(rest, count);
  while (count--) last = va_arg(rest, int *);
  va_end(rest);
  return last;
}

APART int compare(const void *left, const void *right) {
  HOLDS(*(int **)left);
  return *(int **)left < *(int **)right;
}

APART void walk(struct node *node) {
  for (; node; node = node->next) HOLDS_ONLY(node->item);
}

APART void step(int *at, int *end) {
  for (; at < end; at++) HOLDS(at);
}

int main(int count, char **words) {
  struct pair pair, copied, other;
  OBJECT(&a, 4);
  OBJECT(&b, 4);
  OBJECT(&c, 4);
  OBJECT(&d, 4);
  OBJECT(&e, 4);
  OBJECT(row, 16);

  fill(&pair, &a, &b);
  HOLDS_ONLY(pair.first);
  HOLDS_ONLY(pair.second);
  copy(&copied, &pair);
  HOLDS_ONLY(copied.second);
  other.first = &a;
  put(&other.second, &c);
  HOLDS_ONLY(other.second);
  HOLDS_ONLY(initial);
  HOLDS(both(&a, &c).second);
  HOLDS(round_trip(&row[count]));
  step(row, row + 3 + count);

  struct node *head = malloc(sizeof *head), *tail = calloc(1, sizeof *tail);
  OBJECT(tail, sizeof *tail);
  *head = (struct node){tail, &a}, tail->item = &c;
  walk(head);
  head = realloc(head, 4096);
  HOLDS(head->next);
  int **boxed = checked(8);
  *boxed = &b;
  HOLDS(*boxed);

  for (int i = 0; i <= count; i++) CALLS_ONLY(commands[i].run(i));
  for (int i = 0; i <= count; i++) CALLS_ONLY(commands[i].undo(i));

  int *sorted[] = {&d, &e};
  qsort(sorted, 2, sizeof *sorted, compare);
  HOLDS(sorted[0]);
  HOLDS(last_of(2, &d, &e));
  struct { int (*narrow)(int); long (*wide)(long); } volatile *pool = allocator(16);
  pool->narrow = hidden, pool->wide = wider;
  CALLS_ONLY(pool->narrow(1));
  CALLS_ONLY(pool->wide(1));
}
