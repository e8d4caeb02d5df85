"""Reads. A function that takes an approval expects one from `approvals_for(actor)`.

requests   approvals_for, filter_approvals, in_status, status_now, votes_for, hasty, comments_for
queue      queue_for and QUEUE_ORDER, is_low_risk, watchers_of, earlier_on_target, similar_to
deciders   standing_of (what this person may do, and why not), requirements_of, deciders_of,
           delegations_for, is_approver
showing    described (a request's content, masked or exact), may_reveal, reason_for, masked_record
sources    present_version (its pins and `changes`), cited_cards, cited_events, served_cards
policies   policies_for, actions_for, control_of, verdict_now, limits_on, simulate
limits     total_of, past_shares
"""
