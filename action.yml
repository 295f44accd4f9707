name: Rein check
description: Judges a pull request or a push with the project's own compilers, linters and tests

inputs:
  base:
    description: The branch or commit to compare with. The checkout needs its history.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  check:
    description: A shell command that must pass too
  task:
    description: What the change was meant to do. It can lift flags, so never pass a stranger's words.
  allow:
    description: The flags to accept, each as KIND or KIND:PATH on a line of its own
  strict:
    description: If "true", any concern fails the step
    default: "false"
  working-directory:
    description: The project's folder
    default: .

runs:
  using: composite
  steps:
    - name: Install Rein
      shell: bash
      # In the project's folder, Cargo would obey the settings that the change brings.
      working-directory: ${{ github.action_path }}
      run: command -v rein || cargo install --locked --path .

    - name: Judge the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_STRICT: ${{ inputs.strict }}
      run: |
        # The first push of a branch comes after a commit that is all zeros.
        if [[ -z ${INPUT_BASE//0/} ]]; then
          echo "::error::This event has no commit to compare with. Set the action's input base."
          exit 2
        fi
        flags=("--base=$INPUT_BASE" --trust-base --format github)
        [[ -z $INPUT_CHECK ]] || flags+=("--check=$INPUT_CHECK")
        [[ -z $INPUT_TASK ]] || flags+=("--task=$INPUT_TASK")
        [[ $INPUT_STRICT != true ]] || flags+=(--strict)
        while read -r allowed; do
          [[ -z $allowed ]] || flags+=("--allow=$allowed")
        done <<<"$INPUT_ALLOW"
        rein check "${flags[@]}"
