from . import named as named
from .anomalies import planted_anomaly as planted_anomaly
from .planted import planted_partition as planted_partition
from .weights import Weights as Weights
from .weights import likelihood_threshold as likelihood_threshold
from .weights import theorem_margin as theorem_margin
from .weights import theorem_weights as theorem_weights
from .weights import working_weights as working_weights
