# Stands for a managed PostgreSQL instance.
resource "terraform_data" "orders_db" {
  input = {
    engine     = "postgres"
    storage_gb = 500
  }

  # Like the real thing, it cannot change its zone in place.
  triggers_replace = {
    availability_zone = "eu-west-1b"
  }
}
