#!/usr/bin/env bash
# The body of action.yml, which passes its inputs in the environment.
set -euo pipefail

case $FAIL_ON_FINDINGS in
  true | false) ;;
  *)
    echo "::error::fail-on-findings must be true or false"
    exit 2
    ;;
esac

reports=$(mktemp -d "$RUNNER_TEMP/driftgate-reports.XXXXXX")
status=0
# shellcheck disable=SC2086 # ARGS is split at spaces and globbed, and never evaluated.
driftgate $ARGS --format github \
  --output "json=$reports/report.json" --output "junit=$reports/junit.xml" \
  --output "markdown=$reports/report.md" --output "html=$reports/report.html" || status=$?

# No report means that nothing was checked, as with --help.
if [[ -f $reports/report.md ]]; then
  cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
else
  echo "::error::driftgate wrote no report; args must name a command that checks something"
  status=2
fi
echo "$status" >"$reports/status"
printf 'status=%s\nreports=%s\n' "$status" "$reports" >>"$GITHUB_OUTPUT"

if [[ $status == 1 && $FAIL_ON_FINDINGS == false ]]; then
  exit 0
fi
exit "$status"
