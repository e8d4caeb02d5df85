from approvals_app.api import desk, evidence, policies, requests

__all__ = ["desk", "evidence", "policies", "requests"]
