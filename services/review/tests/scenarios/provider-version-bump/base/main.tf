resource "random_password" "db" {
  length  = 20
  special = false
}

resource "random_string" "tag" {
  length = 8
}
