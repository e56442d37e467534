// Reads pairs of lines from standard input, a domain and an access, and fails if isl cannot parse
// one. Given values for `n` and `m`, prints the points in the domain and the elements accessed.
#include <isl/map.h>
#include <isl/set.h>
#include <isl/val.h>
#include <stdlib.h>

static long points(isl_set *set, char **values) {
  for (int i = 0; i < 2; i++) {
    int position = isl_set_find_dim_by_name(set, isl_dim_param, i ? "m" : "n");
    if (position >= 0)
      set = isl_set_fix_si(set, isl_dim_param, position, atoi(values[i]));
  }
  set = isl_set_project_out(set, isl_dim_param, 0, isl_set_dim(set, isl_dim_param));
  return isl_val_get_num_si(isl_set_count_val(set));
}

int main(int count, char **arguments) {
  isl_ctx *context = isl_ctx_alloc();
  char *first = NULL, *second = NULL;
  size_t first_size = 0, second_size = 0;
  while (getline(&first, &first_size, stdin) > 0 && getline(&second, &second_size, stdin) > 0) {
    isl_set *domain = isl_set_read_from_str(context, first);
    isl_set *image = isl_set_apply(isl_set_copy(domain), isl_map_read_from_str(context, second));
    if (!image) {
      fprintf(stderr, "%s%s", first, second);
      return 1;
    }
    if (count == 3)
      printf("%ld %ld\n", points(domain, arguments + 1), points(image, arguments + 1));
  }
}
