from approvals_app.api import desk, evidence, policies, requests, track_record

__all__ = ["desk", "evidence", "policies", "requests", "track_record"]
