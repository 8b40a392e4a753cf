<?xml version="1.0"?>

<valgrindoutput>

<protocolversion>4</protocolversion>
<protocoltool>memcheck</protocoltool>

<preamble>
  <line>Memcheck, a memory error detector</line>
  <line>Using mylna-0.1.0; rerun with -h for the options</line>
  <line>Command: ./app errors</line>
</preamble>

<pid>15274</pid>
<ppid>15248</ppid>
<tool>memcheck</tool>

<args>
  <vargv>
    <exe>/opt/mylna-0.1/libexec/mylna/mylna-runtime</exe>
    <arg>-q</arg>
    <arg>--track-origins=yes</arg>
    <arg>--track-fds=yes</arg>
    <arg>--leak-check=full</arg>
    <arg>--xml=yes</arg>
    <arg>--xml-file=errors.xml</arg>
    <arg>--json-file=errors.json</arg>
    <arg>--gen-suppressions=all</arg>
    <arg>--write-suppressions=written.supp</arg>
  </vargv>
  <argv>
    <exe>./app</exe>
    <arg>errors</arg>
  </argv>
</args>

<status>
  <state>RUNNING</state>
  <time>00:00:00:00.007 </time>
</status>

<error>
  <unique>0x0</unique>
  <tid>1</tid>
  <kind>InvalidRead</kind>
  <what>Invalid read of size 1</what>
  <stack>
    <frame>
      <ip>0x109219</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>22</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <auxwhat>Address 0xe0000010020 is 0 bytes after a block of size 16 alloc'd</auxwhat>
  <stack>
    <frame>
      <ip>0xF1000</ip>
      <obj>/opt/mylna-0.1/libexec/mylna/mylna-intercepts.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109203</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>21</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <suppression>
    <sname>insert_a_suppression_name_here</sname>
    <skind>Memcheck:Addr1</skind>
    <sframe> <fun>_ZN5store6errorsEv</fun> </sframe>
    <sframe> <fun>main</fun> </sframe>
    <rawtext>
<![CDATA[
{
   <insert_a_suppression_name_here>
   Memcheck:Addr1
   fun:_ZN5store6errorsEv
   fun:main
}
]]>
    </rawtext>
  </suppression>
</error>

<error>
  <unique>0x1</unique>
  <tid>1</tid>
  <kind>UninitCondition</kind>
  <what>Conditional jump or move depends on uninitialised value(s)</what>
  <stack>
    <frame>
      <ip>0x10923A</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>23</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <auxwhat>Uninitialised value was created by a heap allocation</auxwhat>
  <stack>
    <frame>
      <ip>0xF1000</ip>
      <obj>/opt/mylna-0.1/libexec/mylna/mylna-intercepts.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109203</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>21</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <suppression>
    <sname>insert_a_suppression_name_here</sname>
    <skind>Memcheck:Cond</skind>
    <sframe> <fun>_ZN5store6errorsEv</fun> </sframe>
    <sframe> <fun>main</fun> </sframe>
    <rawtext>
<![CDATA[
{
   <insert_a_suppression_name_here>
   Memcheck:Cond
   fun:_ZN5store6errorsEv
   fun:main
}
]]>
    </rawtext>
  </suppression>
</error>

<error>
  <unique>0x2</unique>
  <tid>1</tid>
  <kind>SyscallParam</kind>
  <what>Syscall param write(buf) points to uninitialised byte(s)</what>
  <stack>
    <frame>
      <ip>0x4130350</ip>
      <obj>/usr/lib/x86_64-linux-gnu/libc.so.6</obj>
      <fn>write</fn>
      <dir>../sysdeps/unix/sysv/linux</dir>
      <file>write.c</file>
      <line>26</line>
    </frame>
    <frame>
      <ip>0x109274</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>24</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <auxwhat>Address 0xe0000010010 is 0 bytes inside a block of size 16 alloc'd</auxwhat>
  <stack>
    <frame>
      <ip>0xF1000</ip>
      <obj>/opt/mylna-0.1/libexec/mylna/mylna-intercepts.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109203</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>21</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <auxwhat>Uninitialised value was created by a heap allocation</auxwhat>
  <stack>
    <frame>
      <ip>0xF1000</ip>
      <obj>/opt/mylna-0.1/libexec/mylna/mylna-intercepts.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109203</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>21</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <suppression>
    <sname>insert_a_suppression_name_here</sname>
    <skind>Memcheck:Param</skind>
    <skaux>write(buf)</skaux>
    <sframe> <fun>write*</fun> </sframe>
    <sframe> <fun>_ZN5store6errorsEv</fun> </sframe>
    <sframe> <fun>main</fun> </sframe>
    <rawtext>
<![CDATA[
{
   <insert_a_suppression_name_here>
   Memcheck:Param
   write(buf)
   fun:write*
   fun:_ZN5store6errorsEv
   fun:main
}
]]>
    </rawtext>
  </suppression>
</error>

<status>
  <state>FINISHED</state>
  <time>00:00:00:00.185 </time>
</status>

<error>
  <unique>0x3</unique>
  <tid>1</tid>
  <kind>FdNotClosed</kind>
  <fd>3</fd>
  <path>/dev/null</path>
  <what>Open file descriptor 3: /dev/null</what>
  <stack>
    <frame>
      <ip>0x4130011</ip>
      <obj>/usr/lib/x86_64-linux-gnu/libc.so.6</obj>
      <fn>open</fn>
      <dir>../sysdeps/unix/sysv/linux</dir>
      <file>open64.c</file>
      <line>41</line>
    </frame>
    <frame>
      <ip>0x10925F</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>24</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <suppression>
    <sname>insert_a_suppression_name_here</sname>
    <skind>CoreError:FdNotClosed</skind>
    <sframe> <fun>open*</fun> </sframe>
    <sframe> <fun>_ZN5store6errorsEv</fun> </sframe>
    <sframe> <fun>main</fun> </sframe>
    <rawtext>
<![CDATA[
{
   <insert_a_suppression_name_here>
   CoreError:FdNotClosed
   fun:open*
   fun:_ZN5store6errorsEv
   fun:main
}
]]>
    </rawtext>
  </suppression>
</error>

<error>
  <unique>0x4</unique>
  <tid>1</tid>
  <kind>Leak_DefinitelyLost</kind>
  <xwhat>
    <text>16 bytes in 1 blocks are definitely lost in loss record 1 of 1</text>
    <leakedbytes>16</leakedbytes>
    <leakedblocks>1</leakedblocks>
  </xwhat>
  <stack>
    <frame>
      <ip>0xF1000</ip>
      <obj>/opt/mylna-0.1/libexec/mylna/mylna-intercepts.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109203</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>21</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <suppression>
    <sname>insert_a_suppression_name_here</sname>
    <skind>Memcheck:Leak</skind>
    <skaux>match-leak-kinds: definite</skaux>
    <sframe> <fun>malloc</fun> </sframe>
    <sframe> <fun>_ZN5store6errorsEv</fun> </sframe>
    <sframe> <fun>main</fun> </sframe>
    <rawtext>
<![CDATA[
{
   <insert_a_suppression_name_here>
   Memcheck:Leak
   match-leak-kinds: definite
   fun:malloc
   fun:_ZN5store6errorsEv
   fun:main
}
]]>
    </rawtext>
  </suppression>
</error>

<errorcounts>
  <pair>
    <count>3</count>
    <unique>0x0</unique>
  </pair>
  <pair>
    <count>1</count>
    <unique>0x1</unique>
  </pair>
  <pair>
    <count>1</count>
    <unique>0x2</unique>
  </pair>
  <pair>
    <count>1</count>
    <unique>0x3</unique>
  </pair>
</errorcounts>

<suppcounts>
</suppcounts>

</valgrindoutput>

