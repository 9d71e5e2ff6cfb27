from . import named as named
from .planted import planted_partition as planted_partition
from .weights import theorem_weights as theorem_weights
from .weights import Weights as Weights
from .weights import working_weights as working_weights
from .anomalies import planted_anomaly as planted_anomaly
