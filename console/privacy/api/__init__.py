from console.privacy.api import control, erasures, keeping, redactions, subjects

__all__ = ["control", "erasures", "keeping", "redactions", "subjects"]
