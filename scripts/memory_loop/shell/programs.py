"""What is known of the options of well-known programs. Any other flag is taken to have no value."""

from __future__ import annotations


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GREP = (
    "-e -f -m -A -B -C -d -D --regexp --file --max-count --after-context --before-context --context "
    "--include "
    "--exclude --exclude-dir --exclude-from"
)
_DOCKER_RUN = (
    "-e -v -p -w -u -l -m --env --env-file --volume --publish --workdir --user --name --network --entrypoint "
    "--mount --platform --label"
)
_COMPOSE = "-f -p --file --project-name --profile --env-file --project-directory --progress --ansi"
_UVX = "-p -w --python --with --with-editable --with-requirements --from --index --directory --project"

# The flags that take the next word as their value. A subcommand's row replaces its program's.
_VALUED = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer --template",
    "git push": "-o --push-option --repo --receive-pack",
    "git merge": "-m -F -s -X --message --strategy --strategy-option",
    "git tag": "-m -F -u --message --file --sort",
    "git stash": "-m --message",
    "git rebase": "-x -s -X --exec --onto --strategy",
    "git clone": "-b -o -c --branch --depth --origin",
    "git log": "-n -S -G -L --grep --author --since --until --max-count",
    "git grep": _GREP,
    "git clean": "-e --exclude",
    "gh": "-R -t -b -F -q -H -X -B --repo --title --body --body-file --json --jq --method --base "
    "--head --label",
    "npm": "-w -C --prefix --workspace --registry --loglevel --userconfig --cache --tag --omit --package",
    "pnpm": "-C -F --dir --filter --filter-prod --reporter --loglevel --registry "
    "--workspace-concurrency --package",
    "yarn": "--cwd --registry --cache-folder --mutex --network-timeout",
    "bun": "-F -c --cwd --filter --config --env-file",
    "npx, bunx, pnpx": "-p -c -w --package --call --prefix --workspace --registry",
    "node": "-e -p -r --eval --print --require --import --loader --env-file",
    "deno": "-c --config",
    "turbo": "-F --filter --cwd",
    "python, pypy, py": "-m -c -W -X",
    "pip": "-r -c -e -i -t --requirement --constraint --editable --index-url --extra-index-url "
    "--target --python "
    "--proxy --cache-dir --log --timeout",
    "uv": f"{_UVX} -r --package --extra --group --only-group --no-group --env-file --config-file "
    "--cache-dir --color",
    "uvx": _UVX,
    "pipx": "--spec --python",
    "poetry": "-C -P -G -E --directory --project --group --extras",
    "pdm": "-p --project",
    "hatch, pixi, tox": "-e --env --environment",
    "conda, mamba, micromamba": "-n -p -c --name --prefix --channel --cwd",
    "pytest": "-k -m -c -p -n -o -W --maxfail --ignore --deselect --rootdir --tb",
    "coverage": "--source --rcfile --include --omit --data-file",
    "ruff": "--config --select --ignore",
    "cargo": "-p -Z -C -j -F --package --manifest-path --config --color --features --target --jobs "
    "--bin --test",
    "go": "-C -o -run -tags -count -timeout -ldflags -bench -coverprofile -p",
    "make, gmake": "-C -f -I -o -W --directory --file --makefile",
    "just": "-f -d --justfile --working-directory",
    "mvn, mvnw": "-f -pl -P -s -T -D --file --projects --settings",
    "gradle, gradlew": "-p -b -x -D -P --project-dir --exclude-task --tests",
    "docker, podman": "-H -c -l --host --context --config --log-level",
    "docker-compose": _COMPOSE,
    "docker compose": _COMPOSE,
    "docker run": _DOCKER_RUN,
    "docker exec": _DOCKER_RUN,
    "docker build": "-t -f --tag --file --build-arg --target --platform",
    "kubectl, oc": "-n -s -f -l -o -c --namespace --context --kubeconfig --cluster --user --server "
    "--as --filename "
    "--selector --output --container",
    "helm": "-n -f --namespace --kube-context --kubeconfig --values --set",
    "terraform, tofu": "-var -var-file -target",
    "aws": "--profile --region --output --endpoint-url --query",
    "gcloud": "--project --account --configuration --format --region --zone",
    "systemctl": "-H -M -t --host --machine --type",
    "apt, apt-get": "-o -c -t",
    "curl": "-X -H -d -o -u -F -A -w -m --request --header --data --output --user --max-time",
    "ssh": "-i -p -o -l -F -J -L -R",
    "rm": "",
    # Programs that run another.
    "sudo, doas": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "env": "-u -C -S --unset --chdir --split-string",
    "time": "-f -o --format --output",
    "timeout, gtimeout": "-s -k --signal --kill-after",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "xargs": "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars",
    "parallel": "-j -n -N -I --jobs",
    "watch": "-n --interval",
    "flock": "-w -E --timeout",
    "caffeinate": "-t -w",
    "xvfb-run": "-n -s -e -f --server-args",
    "wsl": "-d -u --cd --distribution --user",
    "dotenv": "-e -f -v",
    "sh, bash, zsh, dash, ksh": "-o -O --rcfile --init-file",
    "su": "-c -s -g --command --shell",
    # Programs that read files.
    "grep, egrep, fgrep, zgrep": _GREP,
    "rg": "-e -f -m -A -B -C -g -t -T -r -j -M -d -E --regexp --file --max-count --after-context "
    "--before-context "
    "--context --glob --iglob --type --type-not --type-add --replace --max-depth --max-columns "
    "--sort --color",
    "ag, ack": "-A -B -C -G -m --ignore",
    "sed, gsed": "-e -f -l --expression --file",
    "perl": "-e -E -I -M",
    "awk, gawk": "-F -v -f",
    "jq, yq": "-f --from-file --indent",
    "head, tail": "-n -c --lines --bytes",
    "cut": "-d -f -c -b",
    "sort": "-k -t -o -S -T",
    "uniq": "-f -s -w",
    "diff": "-U -C -x -I --exclude",
    "bat": "-l -r --language --line-range --style",
    "xxd, od, hexdump": "-l -s -n -N -j -t",
    "nl": "-b -n -s -v -w",
    "base64, strings": "-w -n",
    "find": "-name -iname -path -ipath -regex -type -maxdepth -mindepth -newer -mtime -mmin -size "
    "-perm -user",
}

VALUED = {name: names(flags) for programs, flags in _VALUED.items() for name in programs.split(", ")}

SAME_FLAGS = {("rm", "-R"): "-r"}
"""The usual spelling of a flag that differs from it only in case, by program and flag."""

GLOBALS_COME_FIRST = frozenset(("git", "docker", "podman"))
"""Programs whose own flags come first: after the subcommand, the same letters mean something else."""

TAKING_FILES = names("cat chgrp chmod chown cp ln mkdir mv rm rmdir shred tee touch trash truncate unlink")
"""Programs whose operands are files, so that their order and spelling tell nothing."""

GIT_TAKING_FILES = names("add mv restore rm")

UNBUNDLED = names("clang ffmpeg find gcc go gofmt java javac openssl terraform tofu xcodebuild")
"""Programs whose long flags have one dash."""

FORWARDING = names("bun cargo npm npx pnpm poetry tox turbo uv yarn")
"""Programs that pass what follows `--` to a script or tool, so that flags there are still flags."""
