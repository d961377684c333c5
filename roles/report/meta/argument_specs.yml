---
argument_specs:
  main:
    short_description: Report on results, compare them, keep their history and send alerts
    options:
      report_run:
        description: Stored runs, as folders or globs, with any conditions such as C(dut=vpp). Empty for the facts that the measuring modules set.
        type: raw
        default: ""
      report_dest:
        description: Where to write. Empty for the run's folder, for C(selection) beside several runs, or for facts a new run.
        type: str
        default: ""
      report_title:
        description: The report's heading.
        type: str
        default: Data plane benchmark
      report_pdf:
        description: Also write C(report.pdf).
        type: bool
        default: false
      report_tables:
        description: Tables of your own, or the YAML files that define them.
        type: raw
        default: []
      report_baseline:
        description: What to compare with. Folders, globs or C(previous), with any conditions. Conditions alone pick from the reported results.
        type: raw
        default: ""
      report_across_goals:
        description: Compare figures even where their goals differ. Each such row says so.
        type: bool
        default: false
      report_gate:
        description: Fail unless the results rule out a drop of more than so many percent. Empty for no gate.
        type: raw
        default: ""
      report_thresholds:
        description: >-
          Figures that tests must reach, or the YAML files that list them. Each has C(at_least) or C(at_most) with a unit,
          and may have a C(metric) and conditions such as C(test). They are part of the gate, and need no baseline.
        type: raw
        default: []
      report_history:
        description: A folder or C(s3://BUCKET/PREFIX) to which the results are added, and from which trends are drawn.
        type: str
        default: ""
      report_backfill:
        description: More runs to add to the history, as folders or globs.
        type: raw
        default: ""
      report_trend_runs:
        description: How many of each test's last runs make its trend.
        type: raw
        default: 180
      report_trend_days:
        description: How far before its newest run the history is read.
        type: raw
        default: 730
      report_email:
        description: Whom to tell of events, as addresses, or a mapping of C(to), C(from), C(host), C(port), C(security), C(username) and C(password).
        type: raw
        default: ""
      report_webhook:
        description: A URL, or a list of them, to post events to as JSON.
        type: raw
        default: ""
      report_try_alerts:
        description: Also send a test alert by e-mail and to each webhook.
        type: bool
        default: false
      report_pushgateway:
        description: The URL of a Prometheus Pushgateway.
        type: raw
        default: ""
      report_url:
        description: Where the report will be published, for the link in alerts.
        type: str
        default: ""
      report_fail_on_failures:
        description: Fail the play, after rendering, if any test failed.
        type: bool
        default: true
