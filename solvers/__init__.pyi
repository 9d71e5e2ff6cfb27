from .driver import drive as drive
from .rounding import round_masses as round_masses
