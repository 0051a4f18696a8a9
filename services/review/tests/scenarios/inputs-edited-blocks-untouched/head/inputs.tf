locals {
  owner = "checkout"
}

variable "replicas" {
  default = 3
}
