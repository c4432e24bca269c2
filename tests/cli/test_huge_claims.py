"""The tiny files that bench/readers.py times: each declares an enormous size."""

import sys

import pytest
from support import BINARY, ROOT

sys.path.append(str(ROOT / "bench"))

from readers import CAPS, CLAIMS, refuse_claim


@pytest.mark.parametrize("cap", CAPS)
@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.name)
def test_it_is_refused_for_its_size(claim, cap, tmp_path):
    assert claim.message in refuse_claim([str(BINARY)], claim, cap, tmp_path)
