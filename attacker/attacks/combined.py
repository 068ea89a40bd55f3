"""A learned attack. It is fitted on shadows alone: each in turn plays the target, with its own group left out.

What a record's margin would be without it is known only roughly from a few shadows. Much of the error is the
target's own quirk, which it shares among records that look alike, so those records help to correct it.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from attacker.attacks import rmia, sides
from attacker.attacks.signals import margins, of_label
from attacker.attacks.similar import Neighbourhood, principal_components
from attacker.attacks.table import ShadowTable, Signals

STAND_INS = 8
MOST_EXAMPLES = 120_000
STEPS = 1000
BATCH = 500


def combined(target, tables, labels, descriptors, rng):
    return rmia.online_log_ratio(target.tempered[0], tables[0].signals.tempered, tables[0].member)
