"""Makes the head U-Net's synthetic scans, from two brain templates and no other real scan."""

from training.head.anatomy import specimen
from training.head.scans import training_scans
from training.head.space import CLASSES
from training.head.templates import templates
from training.job import Job

JOB = Job(
    classes=CLASSES,
    knots=(0.0, 0.55, 0.95, 1.35, 3.0),
    steps=9_000,
    steps_per_anatomy=24,
    anatomy=specimen,
    scans=training_scans,
    upright_share=0.5,
    prepare=templates,
)
