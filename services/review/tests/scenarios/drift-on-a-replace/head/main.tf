resource "aws_cloudwatch_log_group" "api" {
  name              = "/store/api"
  retention_in_days = 14
}
