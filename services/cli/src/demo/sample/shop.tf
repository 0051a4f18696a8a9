resource "terraform_data" "network" {
  input = {
    cidr  = "10.20.0.0/16"
    zones = ["eu-west-1a", "eu-west-1b"]
  }
}

resource "terraform_data" "payments_queue" {
  input = {
    retention_days = 4
  }
}

resource "terraform_data" "checkout_service" {
  input = {
    image    = "checkout:4.2.0"
    replicas = 3
    zone     = "eu-west-1b"
    network  = terraform_data.network.id
    queue    = terraform_data.payments_queue.id
    database = terraform_data.orders_db.id
  }
}
