"""Training data for models that learn to compile GPU kernels. See python.md in kgen's docs."""

from kgen._cuda import Cost, CudaRun, run_cuda
from kgen._curriculum import Curriculum
from kgen._environment import Environment, Episode, Step
from kgen._errors import Error, Refused, UsageError
from kgen._judge import Judge, Reward, Verdict
from kgen._own_problem import Problem
from kgen._problems import problems
from kgen._records import Record, generate, lower

__all__ = [
    "Cost",
    "CudaRun",
    "Curriculum",
    "Environment",
    "Episode",
    "Error",
    "Judge",
    "Problem",
    "Record",
    "Refused",
    "Reward",
    "Step",
    "UsageError",
    "Verdict",
    "generate",
    "lower",
    "problems",
    "run_cuda",
]
