# This file is maintained automatically by "tofu init".
# Manual edits may be lost in future updates.

provider "registry.opentofu.org/hashicorp/random" {
  version     = "3.1.0"
  constraints = "3.1.0"
  hashes = [
    "h1:/FnpFmjYx5DJdEdaHhPFTsHeWj1eAUktu9nqOCNT3d8=",
  ]
}
