"""Which files a folder stands for."""

from tiny_models import binary


def test_links_that_loop_are_not_followed(either_client, product, tmp_path):
    models = binary(tmp_path / "models/v2/a.onnx").parents[1]
    binary(tmp_path / "beside.onnx")
    binary(tmp_path / "elsewhere/b.onnx")
    links = {
        "self": ".",
        "up": "..",
        "v2/back": models,
        "knot": "knot",
        "latest": "v2",
        "more": "../elsewhere",
    }
    for name, target in links.items():
        (models / name).symlink_to(target)
    items = either_client.upload(product, models)["change"]["items"]
    assert [it["subject"] for it in items] == ["latest/a.onnx", "more/b.onnx", "v2/a.onnx"]
