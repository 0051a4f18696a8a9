resource "random_password" "pw" {
  length  = 12
  keepers = { env = "production" }
}
resource "terraform_data" "svc" {
  for_each         = toset(["production", "staging"])
  triggers_replace = "v2"
}
output "o" {
  sensitive = true
  value     = random_password.pw
}
