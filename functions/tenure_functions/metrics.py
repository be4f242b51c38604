"""Metrics, which Powertools writes to the log in CloudWatch's embedded format."""

import os
from collections.abc import Mapping

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

NAMESPACE = "Tenure"
# The stack sets it, so that two deployments in one account keep their metrics apart.
_DEPLOYMENT = "TENURE_DEPLOYMENT"


def publish(counts: Mapping[str, int]) -> None:
    metrics = EphemeralMetrics(namespace=NAMESPACE, service=os.environ.get(_DEPLOYMENT, "tenure"))
    for name, count in counts.items():
        metrics.add_metric(name, MetricUnit.Count, count)
    metrics.flush_metrics()
