resource "aws_cloudwatch_log_group" "billing" {
  name              = "/shop/billing"
  retention_in_days = 30
  tags              = { team = "billing" }
}
