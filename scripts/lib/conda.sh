# shellcheck shell=bash
# Installs programs from conda-forge below .tools. Needs common.sh.

MICROMAMBA_VERSION=2.9.0-0
MICROMAMBA_RELEASES=${MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}

# Prints the program that installs conda packages, or fails if there is none.
conda_tool() {
  local tool
  for tool in micromamba mamba conda "$TOOLS/bin/micromamba"; do
    command -v "$tool" 2>/dev/null && return
  done
  return 1
}

ensure_conda_tool() {
  conda_tool >/dev/null || in_scratch_directory fetch_micromamba
}

# conda_install PREFIX PACKAGE...
conda_install() {
  local prefix=$1 action=create tool
  shift
  tool=$(conda_tool) || return
  if [ -f "$prefix/conda-meta/history" ]; then action=install; fi
  say "Installing $* from conda-forge into ${prefix#"$ROOT"/}"
  if [ "$tool" = "$TOOLS/bin/micromamba" ]; then
    # Its cache would otherwise go into the home directory.
    local -x MAMBA_ROOT_PREFIX=$TOOLS/mamba
  fi
  mkdir -p "$TOOLS"
  "$tool" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

# conda_require PREFIX PACKAGE...
conda_require() {
  ensure_conda_tool
  conda_install "$@" ||
    die "conda-forge did not give ${*:2}. Mend what it reports above, or remove $1 if it is damaged, then run this again."
}

# Gives a package a prefix of its own, since it may bring programs that would hide the system's.
# ensure_program PROGRAM PACKAGE
ensure_program() {
  have "$1" && return
  [ -x "$TOOLS/$2/bin/$1" ] || conda_require "$TOOLS/$2" "$2"
  PATH=$PATH:$TOOLS/$2/bin
}

fetch_micromamba() {
  local machine name sha256
  machine=$(platform)
  case $machine in
    linux_amd64) name=linux-64 sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
    linux_arm64) name=linux-aarch64 sha256=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
    darwin_amd64) name=osx-64 sha256=1e71054bb3ac9a076e21f7ec48acfef536f9b3f1408f371a942784bf5ef83d8a ;;
    darwin_arm64) name=osx-arm64 sha256=ec2a072f028e1a7cf20f3e2e74d5a8127cf5a5f27636375b5359811565f4e5be ;;
  esac
  say "None of micromamba, mamba and conda is installed. Fetching micromamba $MICROMAMBA_VERSION into .tools/bin"
  download_verified "$MICROMAMBA_RELEASES/$MICROMAMBA_VERSION/micromamba-$name" micromamba "$sha256"
  chmod +x micromamba
  mkdir -p "$TOOLS/bin"
  mv micromamba "$TOOLS/bin/"
}
