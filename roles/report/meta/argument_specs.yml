---
argument_specs:
  main:
    short_description: Render stored results or facts as a report
    options:
      report_run:
        description: A stored run's folder. Empty for the facts that the measuring modules set.
        type: str
        default: ""
      report_dest:
        description: Where to write. Empty for the run's folder, or for facts a new run.
        type: str
        default: ""
      report_title:
        description: The report's heading.
        type: str
        default: Data plane benchmark
      report_fail_on_failures:
        description: Fail the play, after rendering, if any test failed.
        type: bool
        default: true
