variable "api_token" {
  type      = string
  sensitive = true
}

resource "random_password" "db" {
  length  = 20
  special = false
}

resource "null_resource" "seed" {
  triggers = {
    url   = "postgres://app:${random_password.db.result}@db.example.test/app"
    token = "Bearer ${var.api_token}"
  }
}

resource "null_resource" "retired" {}
