/* Loads the lines of a file into a database, then indexes, joins, edits and checks it. */
#include <stdio.h>
#include "sqlite3.h"

static const char *QUERIES =
    "CREATE INDEX by_text ON line(text COLLATE NOCASE);"
    "CREATE TABLE word AS SELECT number, substr(trim(text), 1, instr(trim(text) || ' ', ' ') - 1) AS word FROM line;"
    "CREATE INDEX by_word ON word(word, number);"
    "ANALYZE;"
    "SELECT word, count(*), avg(length(text)), hex(max(text)) FROM word JOIN line USING (number)"
    "  GROUP BY word HAVING count(*) > 2 ORDER BY 2 DESC, 1;"
    "SELECT number, upper(text), quote(lower(text)), sum(length(text)) OVER (ORDER BY number ROWS 5 PRECEDING)"
    "  FROM line WHERE text LIKE '%btree%' OR text GLOB '*[0-9][0-9][0-9]*';"
    "SELECT json_group_array(json_object('n', number, 't', text)) FROM line WHERE number % 97 = 0;"
    "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
    "  SELECT printf('%,d %.7g %10s', i * i, 1.0 / i, date(2460000 + i)) FROM n;"
    "UPDATE line SET text = replace(text, 'sqlite3', 'a longer name') WHERE number % 3 = 0;"
    "DELETE FROM line WHERE number IN (SELECT number FROM word WHERE word = '**');"
    "BEGIN; DELETE FROM word WHERE number % 2; ROLLBACK;"
    "ALTER TABLE word RENAME COLUMN word TO first;"
    "VACUUM;"
    "PRAGMA integrity_check;"
    "SELECT text FROM line EXCEPT SELECT first FROM word ORDER BY 1;";

static int print_row(void *unused, int count, char **cells, char **names) {
  for (int i = 0; i < count; i++) printf("%s%c", cells[i] ? cells[i] : "NULL", i + 1 < count ? '|' : '\n');
  return 0;
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
  sqlite3 *db;
  sqlite3_stmt *insert;
  char line[4096];
  if (!file || sqlite3_open("", &db)) return 2;
  int status = sqlite3_exec(db, "CREATE TABLE line(number INTEGER PRIMARY KEY, text); BEGIN", 0, 0, 0) ||
               sqlite3_prepare_v2(db, "INSERT INTO line(text) VALUES (?)", -1, &insert, 0);
  for (int i = 0; !status && i < 100000 && fgets(line, sizeof line, file); i++) {
    sqlite3_bind_text(insert, 1, line, -1, SQLITE_STATIC);
    sqlite3_step(insert);
    status = sqlite3_reset(insert);
  }
  status = status || sqlite3_finalize(insert) || sqlite3_exec(db, "COMMIT", 0, 0, 0) ||
           sqlite3_exec(db, QUERIES, print_row, 0, 0);
  if (status) fprintf(stderr, "%s\n", sqlite3_errmsg(db));
  return status || sqlite3_close(db);
}
