from . import named as named
from .planted import planted_partition as planted_partition
from .weights import theorem_weights as theorem_weights
from .anomalies import planted_anomaly as planted_anomaly
