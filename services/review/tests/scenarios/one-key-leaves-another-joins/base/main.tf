resource "random_password" "a" {
  for_each = toset(["alice", "bob"])
  length   = 8
}
