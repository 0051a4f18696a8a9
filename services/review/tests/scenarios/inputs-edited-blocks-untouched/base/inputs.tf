locals {
  owner = "payments"
}

variable "replicas" {
  default = 2
}
