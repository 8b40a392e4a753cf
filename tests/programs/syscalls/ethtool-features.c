// ETHTOOL_GFEATURES fills as many blocks as it has room for, although its header then counts them all.
// VALGRIND-DIFFERS: it does not know the command
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "support.h"

int main(void) {
  struct ethtool_gfeatures* answer = malloc(sizeof *answer + 2 * sizeof answer->features[0]);
  answer->cmd = ETHTOOL_GFEATURES, answer->size = 1;
  struct ifreq request = {.ifr_name = "lo", .ifr_data = (void*)answer};
  if (ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCETHTOOL, &request) != 0) SKIP("no loopback interface");
  DECIDE(answer->features[0].never_changed);
  DECIDE(answer->features[1].available);  // EXPECT: UninitCondition
  free(answer);
  return 0;
}
