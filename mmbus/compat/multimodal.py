"""mmpretrain's multimodal models crash on import beside transformers 5.

mmdet and mmseg import mmpretrain, so they crash too. mmpretrain has a switch for these models,
and this finder turns it off just before it is read. It finds no module itself.
"""


def find_spec(name: str, *_: object) -> None:
    if name == "mmpretrain.models.multimodal" and _has_transformers_5():
        switch_off()


def switch_off() -> None:
    import mmpretrain.utils.dependency

    mmpretrain.utils.dependency.WITH_MULTIMODAL = False


def _has_transformers_5() -> bool:
    from importlib.metadata import distributions  # too slow for every `import mmbus`

    versions = [each.version for each in distributions(name="transformers")]
    return any(int(version.split(".")[0]) >= 5 for version in versions)
