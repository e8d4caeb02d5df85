import pytest

from approvals_app.models import Policy
from approvals_app.services.policies import save_policy
from tests.support.forms import form_data


@pytest.mark.parametrize("query", ["", "?from=1"])
def test_a_stale_policy_form_shows_the_change_keeps_both_and_saves_next_time(world, query):
    named = {
        "actor": world.system,
        "department": world.support.slug,
        "name": "Refunds",
        "effect": "review",
    }
    policy, _ = save_policy(**named, when="true")
    browser, url = world.browser("admin"), f"/policies/{policy.pk}/edit/{query}"
    typed = form_data(browser.get(url), "when") | {"when": 'action == "refund"'}
    limit = {"sum": "", "per": "agent", "within": 7200, "above": 5}
    save_policy(**named, when="true", limit=limit, due_in=600, stages=[{"quorum": 2}] * 4)
    theirs = Policy.objects.get().current

    refused = browser.post(url, typed)

    assert (refused.status_code, Policy.objects.get().version) == (409, 2)
    assert "When you opened it" in refused.text
    assert browser.post(url, form_data(refused, "when")).status_code == 302
    both = Policy.objects.get().current
    assert (both.number, both.when) == (3, 'action == "refund"')
    assert (both.limit, both.due_in, both.stages) == (theirs.limit, 600, theirs.stages)
