"""LiteLLM's proxy, in its own environment. `python -m tests.support.far_ends.litellm_proxy` installs it."""

import json
import os
import shutil
import subprocess
import venv
from pathlib import Path

REQUIREMENT = "litellm[proxy]==1.108.22"
ENVIRONMENT = Path.home() / ".cache/aivax/litellm"


def install(environment=ENVIRONMENT):
    """With uv if it is there, since pip takes minutes."""
    python, uv = environment / "bin/python", shutil.which("uv")
    venv.create(environment, with_pip=not uv, symlinks=True)
    command = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
    # Not a flag, which a uv of another version would refuse.
    subprocess.run([*command, "--quiet", REQUIREMENT], check=True, env=os.environ | {"UV_SYSTEM_CERTS": "1"})


def is_installed(environment=ENVIRONMENT):
    return (environment / "bin/litellm").exists()


def launch(environment, folder, port, key, models, **router):
    """The command and its environment. `models` maps its names for them to their `litellm_params`."""
    config = {
        "model_list": [{"model_name": name, "litellm_params": given} for name, given in models.items()],
        "general_settings": {"master_key": key},
        "litellm_settings": {"telemetry": False},
        "router_settings": router,
    }
    Path(folder, "config.yaml").write_text(json.dumps(config))
    flags = f"--host 127.0.0.1 --port {port} --num_workers 1 --telemetry False"
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_TELEMETRY": "False"}
    command = [environment / "bin/litellm", "--config", Path(folder, "config.yaml"), *flags.split()]
    return command, os.environ | offline


if __name__ == "__main__":
    install()
