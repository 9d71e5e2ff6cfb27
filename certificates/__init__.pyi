from .nuclear.conditions import four_conditions as four_conditions
from .spectrum import norm_bound as norm_bound
