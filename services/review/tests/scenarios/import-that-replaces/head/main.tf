resource "terraform_data" "app" {}

import {
  to = random_integer.port
  id = "8443,8000,9000"
}

resource "random_integer" "port" {
  min = 8000
  max = 8999
}
