// Reads a SCoP's context, domains, schedule, writes and reads, one to a line. With every parameter
// set to 4, prints how many pairs of instances pass a value, and how many reads have no earlier write.
#include <isl/flow.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <stdlib.h>

static char *next_line(void) {
  char *line = NULL;
  size_t size = 0;
  if (getline(&line, &size, stdin) <= 0) exit(1);
  return line;
}

static isl_stat add_points(isl_set *set, void *total) {
  set = isl_set_project_out(set, isl_dim_param, 0, isl_set_dim(set, isl_dim_param));
  *(long *)total += isl_val_get_num_si(isl_set_count_val(isl_set_flatten(set)));
  return isl_stat_ok;
}

static long pairs(isl_union_map *map) {
  long total = 0;
  if (isl_union_set_foreach_set(isl_union_map_wrap(map), add_points, &total) < 0) exit(1);
  return total;
}

static isl_union_map *next_map(isl_union_set *domains) {
  isl_union_map *map = isl_union_map_read_from_str(isl_union_set_get_ctx(domains), next_line());
  return isl_union_map_intersect_domain(map, isl_union_set_copy(domains));
}

int main(void) {
  isl_ctx *isl = isl_ctx_alloc();
  isl_set *context = isl_set_read_from_str(isl, next_line());
  for (int i = 0; i < isl_set_dim(context, isl_dim_param); i++)
    context = isl_set_fix_si(context, isl_dim_param, i, 4);
  isl_union_set *domains = isl_union_set_read_from_str(isl, next_line());
  domains = isl_union_set_intersect_params(domains, context);
  isl_union_map *schedule = next_map(domains), *writes = next_map(domains);
  if (isl_union_map_is_injective(schedule) != isl_bool_true) return 1;
  isl_union_access_info *info = isl_union_access_info_from_sink(next_map(domains));
  info = isl_union_access_info_set_must_source(info, writes);
  isl_union_flow *flow = isl_union_access_info_compute_flow(isl_union_access_info_set_schedule_map(info, schedule));
  printf("%ld %ld\n", pairs(isl_union_flow_get_must_dependence(flow)), pairs(isl_union_flow_get_must_no_source(flow)));
}
