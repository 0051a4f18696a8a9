locals {
  teams = ["data", "web"]
}

resource "local_file" "team" {
  for_each = toset(local.teams)
  filename = "${each.key}.txt"
  content  = "Owned by ${each.key}"
}
