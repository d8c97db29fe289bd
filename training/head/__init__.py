"""The head network's synthetic scans. They start from two templates, and from no other scan."""

from training.head.anatomy import specimen
from training.head.space import CLASSES
from training.head.templates import templates
from training.head.views import views
from training.job import Job

JOB = Job(
    classes=CLASSES,
    knots=(0.0, 0.55, 0.95, 1.35, 3.0),
    steps=9_000,
    steps_per_anatomy=24,
    anatomy=specimen,
    scans=views,
    upright_share=0.5,
    prepare=templates,
)
