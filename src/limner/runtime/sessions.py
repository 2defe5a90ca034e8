"""Opening an ONNX model."""

from pathlib import Path

import onnxruntime

from limner.runtime.store import unloadable


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Models take turns; the idle one's threads must not spin on the cores that the other needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its exception classes share no base
        raise unloadable(path.parent, error) from error
