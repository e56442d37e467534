/* Minimises Rosenbrock's function with the local solvers, each at a size that suits it and under the
   constraints that it takes. Prints each result. */
#include <stdio.h>
#include "nlopt.h"

enum { MOST = 1000 };

static double rosenbrock(unsigned n, const double *x, double *gradient, void *unused) {
  double sum = 0;
  if (gradient) gradient[0] = 0;
  for (unsigned i = 0; i + 1 < n; i++) {
    double valley = x[i + 1] - x[i] * x[i], offset = 1 - x[i];
    sum += 100 * valley * valley + offset * offset;
    if (gradient) gradient[i] -= 400 * valley * x[i] + 2 * offset, gradient[i + 1] = 200 * valley;
  }
  return sum;
}

static double outside_ball(unsigned n, const double *x, double *gradient, void *unused) {
  double sum = -0.8 * n;
  for (unsigned i = 0; i < n; i++) {
    sum += x[i] * x[i];
    if (gradient) gradient[i] = 2 * x[i];
  }
  return sum;
}

enum constraints { NONE, BOX, BOX_AND_BALL };
static const struct {
  nlopt_algorithm solver;
  unsigned size, evaluations;
  enum constraints constraints;
} problems[] = {
    {NLOPT_LN_BOBYQA, 30, 2000, BOX},         {NLOPT_LN_NEWUOA, 30, 2000, NONE},
    {NLOPT_LN_COBYLA, 30, 2000, BOX_AND_BALL}, {NLOPT_LN_PRAXIS, 30, 2000, NONE},
    {NLOPT_LN_NELDERMEAD, 30, 2000, BOX},     {NLOPT_LN_SBPLX, 30, 2000, BOX},
    {NLOPT_LD_SLSQP, 50, 200, BOX_AND_BALL},  {NLOPT_LD_MMA, 50, 200, BOX_AND_BALL},
    {NLOPT_LD_LBFGS, MOST, 200, BOX},
};

int main(void) {
  nlopt_srand(1);
  for (unsigned i = 0; i < sizeof problems / sizeof *problems; i++) {
    nlopt_opt search = nlopt_create(problems[i].solver, problems[i].size);
    nlopt_set_min_objective(search, rosenbrock, NULL);
    nlopt_set_maxeval(search, problems[i].evaluations);
    nlopt_set_xtol_rel(search, 1e-10);
    if (problems[i].constraints != NONE) nlopt_set_lower_bounds1(search, -2), nlopt_set_upper_bounds1(search, 2);
    if (problems[i].constraints == BOX_AND_BALL) nlopt_add_inequality_constraint(search, outside_ball, NULL, 1e-8);
    double x[MOST], least;
    for (unsigned j = 0; j < problems[i].size; j++) x[j] = j % 2 ? 0.5 : -0.6;
    if (nlopt_optimize(search, x, &least) < 0) return 1;
    printf("%s: %a after %d\n", nlopt_algorithm_name(problems[i].solver), least, nlopt_get_numevals(search));
    for (unsigned j = 0; j < problems[i].size; j++) printf("%a\n", x[j]);
    nlopt_destroy(search);
  }
}
