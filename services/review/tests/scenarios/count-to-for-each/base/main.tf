locals {
  teams = ["data", "web"]
}

resource "local_file" "team" {
  count    = length(local.teams)
  filename = "${local.teams[count.index]}.txt"
  content  = "Owned by ${local.teams[count.index]}"
}
