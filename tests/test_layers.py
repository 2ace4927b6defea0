import pytest

from layers import faults


@pytest.mark.parametrize(
    ("includes", "fault"),
    [
        ({"kernels/runtime/a.h": "simd/b.h", "kernels/simd/b.h": ""}, None),
        ({"kernels/simd/a.h": "runtime/b.h", "kernels/runtime/b.h": ""}, "may not include"),
        ({"kernels/new/a.h": "base/b.h", "kernels/base/b.h": ""}, "may not include"),
        ({"kernels/api/a.h": "support/b.h", "support/b.h": ""}, "may not include"),
        ({"client/a.h": "server/base/b.h", "server/base/b.h": ""}, "may not include"),
        ({"server/rpc/a.h": "server/web/b.h", "server/web/b.h": ""}, "may not include"),
        ({"kernels/ops/x/a.h": "base/privileged.h", "kernels/base/privileged.h": ""}, "may not include"),
        ({"kernels/ops/x/a.h": "ops/y/b.h", "kernels/ops/y/b.h": "ops/x/a.h"}, "circle"),
    ],
)
def test_the_linter_holds_the_order(tmp_path, includes, fault):
    for name, header in includes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{header}"\n')
    assert [fault in found for found in faults(tmp_path)] == ([True] if fault else [])
