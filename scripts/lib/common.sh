# shellcheck shell=bash
# What every script needs. The scripts keep to bash 3.2, which macOS has.

ROOT=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=$ROOT/.tools

say() {
  printf '==> %s\n' "$*" >&2
}

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null 2>&1
}

is_root() {
  [ "$(id -u)" = 0 ]
}

# Checks for what compiles Interlock and the C libraries inside it, before minutes are spent on a build.
require_build_tools() {
  have cargo || die "Rust is missing. Install it from https://rustup.rs, then run this again."
  local tool
  for tool in cc make perl; do
    have "$tool" || die "$tool is missing, and the build needs it. On Debian or Ubuntu: apt-get install" \
      "build-essential perl. On macOS: xcode-select --install."
  done
}

# Prints this machine as Go names it, such as linux_amd64.
platform() {
  case "$(uname -s) $(uname -m)" in
    "Linux x86_64") echo linux_amd64 ;;
    "Linux aarch64" | "Linux arm64") echo linux_arm64 ;;
    "Darwin x86_64") echo darwin_amd64 ;;
    "Darwin arm64") echo darwin_arm64 ;;
    *) die "Interlock runs on Linux and macOS, on x86-64 and Arm. This is $(uname -sm)." ;;
  esac
}

# download URL FILE
download() {
  if have curl; then
    curl --fail --location --silent --show-error --retry 2 --connect-timeout 20 --output "$2" "$1"
  elif have wget; then
    wget --quiet --tries=3 --timeout=20 --output-document "$2" "$1"
  else
    die "Downloading $1 needs curl or wget. Install one, then run this again."
  fi || die "Cannot download $1. Check the network and any proxy, then run this again."
}

# download_verified URL FILE SHA256
download_verified() {
  local found
  download "$1" "$2"
  if have sha256sum; then found=$(sha256sum <"$2"); else found=$(shasum -a 256 <"$2"); fi
  [ "${found%% *}" = "$3" ] ||
    die "$1 has the SHA-256 ${found%% *}, not $3, so it is not installed. Run this again; if it stays so," \
      "something between you and the server alters it."
}

# Runs a command in a directory that is removed afterwards. It is inside .tools, so that a move from it is atomic.
in_scratch_directory() (
  mkdir -p "$TOOLS"
  scratch=$(mktemp -d "$TOOLS/scratch.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  "$@"
)
