"""Says which of the packages in its arguments this interpreter has, and which GPUs its PyTorch is built for."""

import sys

sys.path[:] = filter(None, sys.path)  # the working folder's modules are not installed ones


def main() -> None:
    import json
    import runpy
    from importlib.util import find_spec
    from pathlib import Path

    answer: dict[str, object] = {"Executable": sys.executable, "Minor": sys.version_info[1]}
    answer["Packages"] = {name: find_spec(name) is not None for name in ["torch", *sys.argv[1:]]}
    spec = find_spec("torch")
    if spec and spec.origin:
        build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
        answer["CUDA"] = bool(build.get("cuda"))
        if build.get("hip"):
            import torch

            answer["OtherGPUs"] = torch.cuda.device_count()
    print(json.dumps(answer))


main()
