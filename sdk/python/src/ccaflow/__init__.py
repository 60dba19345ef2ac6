"""Run ccaflow's canonical correlation studies on tables in memory.

    flow = ccaflow.init(views={"rna": rna, "protein": protein}, samples=design)
    study = ccaflow.run(flow)
    study["summary"]

The package holds no statistics: it hands the tables to the ccaflow program, and reads its results.
"""

from ._model import Model, load
from ._program import CcaflowError, CcaflowWarning, Mistake, MistakeError
from ._study import Step, StepError, Study, init, run

__all__ = [
    "CcaflowError",
    "CcaflowWarning",
    "Mistake",
    "MistakeError",
    "Model",
    "Step",
    "StepError",
    "Study",
    "init",
    "load",
    "run",
]
