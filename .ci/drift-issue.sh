#!/usr/bin/env bash
# Keeps one open issue in step with the nightly bumps, and closes it when all are
# clean. Exits 2 if a framework could not be checked.
#
# usage: drift-issue.sh RUN_URL FRAMEWORK...
#
# The folder bump-FRAMEWORK holds what the action wrote. gh needs GH_TOKEN and GH_REPO.
set -euo pipefail

run_url=$1
shift
label=sdk-drift
share=$((62000 / $#)) # An issue's body holds 65,536 characters.
worst=0

describe() {
  local dir=bump-$1 status
  status=$(cat "$dir/status" 2>/dev/null || true)
  printf '\n# %s\n\n' "$1"
  case $status in
    0) echo "Clean." ;;
    1)
      ((worst > 0)) || worst=1
      # Whole lines only: half a code span would turn its text into Markdown.
      LC_ALL=C awk -v left="$share" \
        '{ left -= length($0) + 1 } left < 0 { print "\n_Cut here; the run has the rest._"; exit } { print }' "$dir/report.md"
      ;;
    *)
      worst=2
      echo "**Could not check.** The run's log has the cause."
      ;;
  esac
}

{
  echo "What the newest SDKs change, as of [this run]($run_url). \`driftgate bump FRAMEWORK latest\` reproduces it."
  for framework in "$@"; do describe "$framework"; done
} >issue.md

titles=("" "The newest SDKs have drifted" "The newest SDKs could not be checked")
issue=$(gh issue list --label "$label" --state open --json number --jq '.[0].number // empty')
if ((worst == 0)); then
  [[ -z $issue ]] || gh issue close "$issue" --comment "The newest SDKs are clean: $run_url"
elif [[ -n $issue ]]; then
  gh issue edit "$issue" --title "${titles[worst]}" --body-file issue.md
else
  gh label create "$label" --force --description "Kept up to date by the nightly workflow"
  gh issue create --label "$label" --title "${titles[worst]}" --body-file issue.md
fi

if ((worst == 2)); then
  echo "::error::A framework could not be checked against its newest SDK."
  exit 2
fi
