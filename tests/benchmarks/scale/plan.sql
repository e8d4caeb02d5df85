-- What differs from row to row. Every choice is a hash of the row's number, so builds repeat.
-- `size` has one row: the number of cards, and the moment at which the year of data ends.

CREATE FUNCTION pg_temp.chance(n bigint, salt bigint) RETURNS float8 IMMUTABLE LANGUAGE sql
    RETURN (hashint8extended(n, salt) & 16777215) / 16777216::float8;
CREATE FUNCTION pg_temp.moment(share float8, finish timestamptz) RETURNS timestamptz STABLE
    LANGUAGE sql RETURN finish - (1 - share) * interval '8760 hours';
CREATE FUNCTION pg_temp.id(kind int, n bigint, at timestamptz) RETURNS uuid STABLE LANGUAGE sql
    RETURN encode(int8send((date_part('epoch', at) * 1000)::bigint << 16 | 28672 | kind)
                  || int8send(n | (1::bigint << 63)), 'hex')::uuid;

-- Department 0 closed after the first 4% of the year. Of the rest, the largest has a fifth of the
-- rows and the smallest a fiftieth.
CREATE TEMP TABLE end_user AS
SELECT n, 'customer-' || n AS name, at, pg_temp.id(1, n, at) AS subject_id,
       pg_temp.id(2, n, at) AS workspace_id,
       CASE WHEN n < cards / 1000 AND n % 2 = 0 THEN 0
            ELSE 1 + floor(23 * pg_temp.chance(n, 1) ^ 2)::int END AS place
FROM size, generate_series(0, cards / 40 - 1) n, pg_temp.moment(n * 40.0 / cards, finish) at;

-- Most sessions are with someone who came lately.
CREATE TEMP TABLE session AS
SELECT s.n, s.at, pg_temp.id(3, s.n, s.at) AS id, u.name AS user_id, u.subject_id, u.workspace_id,
       a.place, a.department_id, a.id AS agent_id, a.slug AS agent, 'project-' || s.n / 1000 AS project
FROM (SELECT n, pg_temp.moment(n * 20.0 / cards, finish) AS at,
             n / 2 - floor((n / 2 - CASE WHEN n / 2 < cards / 1000 THEN 0 ELSE cards / 1000 END)
                           * pg_temp.chance(n, 2) ^ 6)::int AS who
      FROM size, generate_series(0, cards / 20 - 1) n) s
JOIN end_user u ON u.n = s.who JOIN agent a ON a.place = u.place AND a.seat = s.n % 2;

CREATE TEMP TABLE project AS
SELECT department_id, project, min(at) AS at, pg_temp.id(4, min(n), min(at)) AS id
FROM session GROUP BY 1, 2;

-- Two runs to a session. The open ones are in the last 3% of the year.
CREATE TEMP TABLE run AS
SELECT r.n, t.at, pg_temp.id(5, r.n, t.at) AS id, s.id AS session_id, s.n AS session_n, s.user_id,
       s.subject_id, s.workspace_id, p.id AS project_id, s.place, s.department_id, s.agent_id, s.agent,
       r.n * 10.0 / cards AS age,
       CASE WHEN r.n * 10.0 / cards > 0.97 AND c < 0.7 THEN
                 CASE WHEN c < 0.55 THEN 'waiting_approval' WHEN c < 0.6 THEN 'needs_info'
                      ELSE 'running' END
            WHEN c < 0.86 THEN 'completed' WHEN c < 0.91 THEN 'rejected' WHEN c < 0.97 THEN 'failed'
            ELSE 'cancelled' END AS status
FROM size CROSS JOIN generate_series(0, cards / 10 - 1) r(n) CROSS JOIN pg_temp.chance(r.n, 3) c
CROSS JOIN pg_temp.moment(r.n * 10.0 / cards, finish) t(at)
JOIN session s ON s.n = r.n / 2 JOIN project p USING (department_id, project) ORDER BY r.n;

-- Ten cards to a run. Words follow Zipf's law, and twenty cards have the word "zeppelin".
CREATE TEMP TABLE card AS
SELECT c.n, c.at, pg_temp.id(6, c.n, c.at) AS id, pg_temp.id(7, c.n, c.at) AS version_id,
       c.run_id, c.session_id, c.session_n, c.agent_id, c.agent, c.user_id, c.subject_id,
       CASE WHEN c.n % 5000 = 7 THEN NULL ELSE c.department_id END AS department_id,
       CASE WHEN c.n % 5000 = 7 THEN common WHEN c.n % 20 = 3 THEN c.project_id
            ELSE c.workspace_id END AS workspace_id,
       'note-' || c.n AS key,
       concat_ws(' ', words[a], words[b], words[d], words[e], words[f], rare) AS text,
       concat_ws(' ', '', 'note', c.n, stems[a], stems[b], stems[d], stems[e], stems[f], rare, '') AS terms,
       CASE WHEN c.n % 5000 = 7 THEN 'active' WHEN c.age > 0.9 AND luck < 0.15 THEN 'proposed'
            WHEN luck < 0.9 THEN 'active' WHEN luck < 0.94 THEN 'retired' WHEN luck < 0.97 THEN 'rejected'
            WHEN luck < 0.995 THEN 'expired' ELSE 'quarantined' END AS status,
       (ARRAY['fact', 'preference', 'constraint', 'glossary', 'voice', 'example'])
           [1 + floor(6 * pg_temp.chance(c.n, 5) ^ 4)] AS kind,
       (ARRAY['auto', 'step_output', 'user', 'import'])[1 + floor(4 * pg_temp.chance(c.n, 6) ^ 3)] AS source,
       CASE WHEN pg_temp.chance(c.n, 7) < 0.02 THEN 'restricted' ELSE 'normal' END AS sensitivity,
       floor(100 * sqrt(pg_temp.chance(c.n, 8))) / 100 AS confidence,
       CASE WHEN luck >= 0.97 AND luck < 0.995 THEN c.at + interval '1 second'
            WHEN pg_temp.chance(c.n, 9) < 0.1 THEN c.at + interval '366 days' END AS expires_at,
       CASE WHEN c.n % 10 = 1 AND luck BETWEEN 0.15 AND 0.9 THEN 2 ELSE 1 END AS version,
       CASE WHEN c.n % 200 IN (4, 5) THEN pg_temp.id(8, c.run_n, c.run_at) END AS duplicate_group
FROM (SELECT x.n, r.at + i * interval '1 second' AS at, r.id AS run_id, r.n AS run_n, r.at AS run_at,
             r.session_id, r.session_n, r.agent_id, r.agent, r.user_id, r.subject_id, r.department_id,
             r.workspace_id, r.project_id, r.age, pg_temp.chance(x.n, 4) AS luck,
             CASE WHEN x.n % (cards / 20) = 11 THEN 'zeppelin' END AS rare,
             exp(8.5 * pg_temp.chance(x.n, 11))::int AS a, exp(8.5 * pg_temp.chance(x.n, 12))::int AS b,
             exp(8.5 * pg_temp.chance(x.n, 13))::int AS d, exp(8.5 * pg_temp.chance(x.n, 14))::int AS e,
             exp(8.5 * pg_temp.chance(x.n, 15))::int AS f
      FROM size, run r, generate_series(0, 9) i, LATERAL (SELECT r.n * 10 + i AS n) x OFFSET 0) c,
     LATERAL (SELECT (SELECT words || '{}' FROM size) AS words, (SELECT stems || '{}' FROM size) AS stems,
                     (SELECT common FROM size) AS common) given;

-- One request to a run.
CREATE TEMP TABLE approval AS
SELECT *, CASE WHEN status IN ('succeeded', 'failed', 'outcome_unknown') THEN
               CASE WHEN pg_temp.chance(n, 21) < 0.6 THEN 'people' ELSE 'policy' END END AS basis
FROM (SELECT n, at + interval '20 seconds' AS at, pg_temp.id(9, n, at + interval '20 seconds') AS id,
             id AS run_id, session_id, session_n, subject_id, department_id, agent_id, age,
             (ARRAY['refund', 'send_email', 'update_address', 'issue_credit', 'cancel_order', 'close_account'])
                 [1 + floor(6 * pg_temp.chance(n, 22) ^ 2)] AS action,
             floor(3 * pg_temp.chance(n, 23) ^ 2)::int AS risk, 'A-' || n / 3 AS target_id,
             CASE status WHEN 'waiting_approval' THEN 'pending' WHEN 'needs_info' THEN 'needs_info'
                  WHEN 'rejected' THEN 'rejected' WHEN 'failed' THEN 'failed' WHEN 'cancelled' THEN 'cancelled'
                  WHEN 'running' THEN 'outcome_unknown' ELSE 'succeeded' END AS status
      FROM run) a;

-- Ten audit events to a run. Twenty are of an action that is otherwise never taken.
CREATE TEMP TABLE deed AS
SELECT n, at, pg_temp.id(10, n, at) AS id, department_id, agent_id, run_id, action,
       CASE split_part(action, '.', 2) WHEN 'card' THEN pg_temp.id(6, n, at)
            WHEN 'request' THEN pg_temp.id(9, n / 10, run_at + interval '20 seconds')
            WHEN 'opened' THEN session_id ELSE run_id END AS object_id
FROM (SELECT x.n, r.at + i * interval '1 second' AS at, r.at AS run_at, r.department_id, r.agent_id,
             r.id AS run_id, r.session_id,
             CASE WHEN x.n % (cards / 20) = 12 THEN 'memory.card.quarantined'
                  WHEN pg_temp.chance(x.n, 31) < 0.005 THEN 'request.refused'
                  WHEN pg_temp.chance(x.n, 31) < 0.02 THEN 'memory.card.retired'
                  ELSE (ARRAY['run.started', 'memory.context.served', 'run.log.extended',
                              'memory.card.proposed', 'memory.card.accepted', 'memory.card.created',
                              'approval.request.created', 'approval.request.approved',
                              'approval.request.claimed', 'run.status_changed'])[i + 1] END AS action
      FROM size, run r, generate_series(0, 9) i, LATERAL (SELECT r.n * 10 + i AS n) x OFFSET 0) d;

ANALYZE end_user, session, project, run, approval;
