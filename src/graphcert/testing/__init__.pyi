from . import strategies as strategies
from .findings import Finding as Finding
from .harness import SolverReport as SolverReport
from .harness import assert_solves as assert_solves
from .harness import check_solver as check_solver
from .harness import solver_test as solver_test
from .instances import random_problem as random_problem
from .reference import reference_cases as reference_cases
